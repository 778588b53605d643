"""Two runs side by side: their job, their page and their exports."""
