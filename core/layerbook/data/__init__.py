"""From files to encoded arrays: read, type the columns, check, split and encode."""
