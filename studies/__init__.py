"""Measurements that anyone can rerun, each as `python -m studies.NAME`."""
