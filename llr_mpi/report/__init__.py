"""What users read: progress, summaries and status."""
