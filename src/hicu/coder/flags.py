"""Why a person should look at an answer. One that has any flag never passes unreviewed."""

SEVERAL_EVENTS = "several_events"
DENIED = "denied"
NO_EVENT = "no_event"  # said of someone else, or only feared or prevented
WEAK_ANSWER = "weak_answer"
UNLIKE_AUDIT = "unlike_audit"
