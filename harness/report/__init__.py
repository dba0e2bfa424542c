"""Results as text, pages and pictures. Nothing here decides anything."""
