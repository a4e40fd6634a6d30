"""Transcribes many recordings of any length: inputs, the pipeline, devices and hosts, and jobs that resume."""
