"""The offline HTML report. Python gathers the data; the scripts in static/ draw it."""
