"""Reports as pages and exports, for members, share links and offline files alike."""
