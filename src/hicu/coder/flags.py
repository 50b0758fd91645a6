"""Why a person should look at an answer. One that has any flag never passes unreviewed."""

SEVERAL_EVENTS = "several_events"
DENIED = "denied"
WEAK_ANSWER = "weak_answer"
UNLIKE_AUDIT = "unlike_audit"
