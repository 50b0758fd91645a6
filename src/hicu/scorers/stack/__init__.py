"""The default model: candidates from the terminology and from learnt members, put in order by one ranker."""
