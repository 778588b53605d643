"""What a team tunes: operators, shapes and devices."""
