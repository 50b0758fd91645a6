"""hicu serve and hicu export"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hicu
from hicu.cli.output import say
from hicu.errors import HicuError, counted, import_extra


def serve(
    model: Annotated[Path, Argument(help="A model folder, or a built-in code system such as icd10cm.")],
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs tokens.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    reviews: Annotated[
        Path | None, Option(metavar="FILE.sqlite", help="Store reviews. Without it, nothing is.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A host name to answer to, such as a proxy's. May be repeated.")
    ] = None,
    synonyms: Annotated[
        Path | None, Option(metavar="FILE", help="A table of phrases and their codes, which go before the model.")
    ] = None,
    reserve_minutes: Annotated[
        float, Option(min=0, max=10**6, help="How long a note stays reserved for a coder who saves nothing.")
    ] = 30,
) -> None:
    """Serve a model's API and the review page."""
    for module in ("fastapi", "uvicorn", "prometheus_client"):
        import_extra(module, "serve")
    from hicu.coder.synonyms import SynonymList
    from hicu.hierarchy.releases import ReleaseCheck
    from hicu.server.app import check_exposure, listen, make_app, outside_names, run
    from hicu.server.store.database import Database

    token = os.environ.get("HICU_TOKEN", "").strip()
    hosts = outside_names(host, allow_host or [])
    check_exposure(hosts, token, reviews)
    coder = hicu.Coder.load(model)
    synonym_list = SynonymList.read(synonyms, coder.hierarchy) if synonyms else None
    coder.suggest(["Ready for the first request."], min_confidence=0.5 if coder.calibrated else None)
    with listen(host, port) as listener:
        app = make_app(
            coder,
            Database(reviews, create=True) if reviews else None,
            token=token,
            hosts=hosts,
            folder=model,
            synonyms=synonym_list,
            reservation_seconds=60 * reserve_minutes,
        )
        say(f"Serving model {coder.id} at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        say(f"Reviews go to {reviews}." if reviews else "Nothing is stored. Add --reviews FILE.sqlite to save reviews.")
        ReleaseCheck(coder.hierarchy, model=str(model) if model.is_dir() else "").check()
        with suppress(KeyboardInterrupt):
            run(app, listener)


def export(
    reviews: Annotated[Path, Argument(metavar="FILE.sqlite", help="The database of `hicu serve --reviews`.")],
    out: Annotated[Path, Option(metavar="FILE.jsonl", help="The corpus to write.")],
) -> None:
    """Write the finished reviews as a corpus that `hicu train` reads."""
    from hicu.io.storage import replacing_file
    from hicu.server.store.database import Database
    from hicu.server.store.reviews import corpus_line, finished

    if out.suffix.lower() != ".jsonl" or out.resolve() == reviews.resolve():
        raise HicuError(f"{out}: the corpus is written as JSON Lines. Choose a new name that ends in .jsonl.")
    database = Database(reviews, create=False)
    written = 0
    with replacing_file(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for review in finished(database):
            file.write(corpus_line(review))
            written += 1
    say(f"Wrote {counted(written, 'finished review')} to {out}")
