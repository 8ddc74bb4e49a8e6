"""The leaderboard as a static site, and the local server that adds to it."""
