import pytest
from hypothesis import given, strategies

from hicu.corpus.cleaning import CLEANINGS, CleanedText
from hicu.text.tokens import Span


@pytest.mark.parametrize("cleaning", CLEANINGS)
@given(strategies.text("aZ_09é½İ\u212a .-\n"), strategies.data())
def test_the_raw_span_of_any_run_of_words_cleans_to_those_words(cleaning, raw, data):
    cleaned = CleanedText(raw, cleaning)
    if words := cleaned.text.split():
        first = data.draw(strategies.integers(0, len(words) - 1))
        run = " ".join(words[first : data.draw(strategies.integers(first + 1, len(words)))])
        start = sum(len(word) + 1 for word in words[:first])
        [span] = cleaned.raw_spans([Span(start, start + len(run))])
        assert CleanedText(raw[span.start : span.end], cleaning).text == run
