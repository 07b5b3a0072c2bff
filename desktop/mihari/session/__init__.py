"""What happened: records, the journal, the fold, and the folder of sessions."""
