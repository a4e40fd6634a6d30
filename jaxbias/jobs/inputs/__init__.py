"""From files, folders and manifests to rows, what each recording's content is, and each host's share."""
