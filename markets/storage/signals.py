"""The signals by which the apps above `markets` hear of its changes.

Each is sent inside the transaction that makes the change.
"""

from django.dispatch import Signal

# Arguments: tournament, primary_horizon.
tournament_created = Signal()
# Arguments: tournament_id. Its revision has been raised, so its boards are out of date.
tournament_changed = Signal()
# Arguments: tournament, quantiles.
numeric_question_saved = Signal()
# Arguments: question, and the tags that it is about to get. A receiver may refuse.
frozen_question_retagged = Signal()
# Arguments: tournament, and the participant that is its market. It is about to get its first rule or round.
rounds_planned = Signal()
# Arguments: journal, which is locked, and whose revision is about to be raised.
journal_entry_deleted = Signal()
# No arguments. Someone is waiting for the preview of a pool.
preview_requested = Signal()
# Arguments: tournament_id, and questions that were just published. Some may have closed already.
questions_published = Signal()
# Arguments: tournament_id, resolutions.
questions_resolved = Signal()
# Arguments: tournament_id, the board's slug, and the number of its new version.
board_published = Signal()
