"""The methods that tag words: entities, parts of speech and dependency trees."""
