"""Models, metrics and intervals with named results. The only caller of the kernels."""
