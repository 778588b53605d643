"""What a team has learnt, written down, reviewed and kept up to date."""
