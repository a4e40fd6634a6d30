"""What a job stores: its plan and results, corrections, claims and encoder states."""
