"""Other tools' result files and users' tables, as samples."""
