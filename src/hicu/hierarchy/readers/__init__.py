"""One reader for each format in which a code system comes."""
