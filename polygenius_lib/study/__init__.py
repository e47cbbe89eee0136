"""Who is studied: people and their scores, outcomes, cohort rules and splits."""
