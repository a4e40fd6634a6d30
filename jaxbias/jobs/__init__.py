"""Jobs: inputs, hosts' shares, the pipeline from files to rows, the stored state, and resuming."""
