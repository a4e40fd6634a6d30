"""Jobs, which take many recordings to files, and can be killed and resumed. Begin with `job.py` and `plan.py`."""
