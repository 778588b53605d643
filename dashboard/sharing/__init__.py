"""Links that show one report or one manual revision to people without an account."""
