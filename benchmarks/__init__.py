"""Speed and cost, each as a ratio within one run: `python -m benchmarks.NAME`."""
