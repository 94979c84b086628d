"""The reader's messages, with the page's own controls in place of the command line's flags."""

import re

from brierboard.importing.admin.form import READING, TOURNAMENT

IN_THE_MENU = "Choose it in the menu over its column"
REWORDINGS = [
    (r"Name it with --column \w+=HEADER", IN_THE_MENU),
    (r"Name the columns with --column ROLE=HEADER", "Head the columns question, forecaster, forecast and outcome"),
    (r"with --questions( FILE)?", "under “Files of questions”"),
    (r"give --encoding", "choose its encoding under “How to read the files”"),
    (r"\(see --encoding\)", "(if names look wrong, choose the encoding)"),
    (r", add: --column question=.*", ", choose “Question” over the date's column too."),
    (r", add: --baseline-from", f", set “{READING['baseline_from'].label}” to"),
    (r" To slice it, use --tag\.", ""),
    (r" Before importing, --same-\w+ NEW=STORED matches one to a stored one\.", ""),
    (r"import with --link-accounts", f"tick “{TOURNAMENT['link_accounts'].label}”"),
    (r"--column\b", "The menus over the columns"),
    (r"--where\b", f"“{READING['where'].label}”"),
    (r"--baseline-from\b", f"“{READING['baseline_from'].label}”"),
    (r"--outcome\b", f"“{READING['outcomes'].label}”"),
]


def reword_for_page(message: str) -> str:
    for flag, words in REWORDINGS:
        message = re.sub(flag, words, message)
    return message
