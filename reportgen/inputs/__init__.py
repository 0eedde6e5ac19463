"""Files, frames and arrays in; a Run out. Every input error starts here."""
