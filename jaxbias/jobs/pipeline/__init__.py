"""Takes rows from their files to their results. It knows nothing of plans or resuming."""
