"""What each column of a table is: proposed from its cells and its name, or taken from the user's answer."""
