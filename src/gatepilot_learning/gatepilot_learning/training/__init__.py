"""What every recipe shares: the run folder, stored examples, the loop and the export."""
