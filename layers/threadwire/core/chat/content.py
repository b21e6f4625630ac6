"""What Threadwire shows in a thread. Each platform has a renderer that turns these into its own messages.

A *sentence* is Threadwire's own text, from `sentences.py`. All other text here is somebody else's, and stays text.
"""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from threadwire.core.agents.files import File
from threadwire.core.agents.messages import Pause
from threadwire.core.agents.output import Step
from threadwire.core.base.model import Model
from threadwire.core.chat.buttons import Button
from threadwire.core.chat.ids import ThreadId


class ThreadLink(NamedTuple):
    label: str
    thread: ThreadId


class Persona(Model):
    """The name and icon under which one of several agents speaks. What is empty stays the app's own."""

    name: str = ""
    icon: str = ""  # an emoji such as `:floppy_disk:`, or an image's URL


class Notice(Model):
    """A sentence. It notifies `users` and `groups`, and nobody whom the sentence itself names."""

    kind: Literal["notice"] = "notice"
    sentence: str
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    quote: str = ""  # somebody else's text, under the sentence
    links: tuple[ThreadLink, ...] = ()  # each on a line under the sentence
    buttons: tuple[Button, ...] = ()


class PausePrompt(Model):
    """An agent's question, or its request for approval."""

    kind: Literal["prompt"] = "prompt"
    pause: Pause
    ref: str  # of its buttons
    ending: str = ""  # a sentence; with one, the prompt is closed and has no controls
    answers: tuple[tuple[str, ...], ...] = ()  # what was given for each question
    approvers: tuple[str, ...] = ()  # the groups that are notified when it is first posted


class CardImage(NamedTuple):
    id: str  # from `Chat.keep_image`
    alt: str


class AlertCard(Model):
    kind: Literal["alert"] = "alert"
    title: str
    is_firing: bool
    body: str = ""
    link: str = ""
    sentence: str = ""
    image: CardImage | None = None
    buttons: tuple[Button, ...] = ()


class Files(Model):
    """An agent's files, in one message. A sentence names any that the platform does not take."""

    kind: Literal["files"] = "files"
    files: tuple[File, ...]


Content = Annotated[Notice | PausePrompt | AlertCard | Files, Field(discriminator="kind")]


class ReplyView(Model):
    """An agent's reply as the reader should see it now."""

    ref: str  # goes into button values
    text: str = ""  # the agent's Markdown, raw
    steps: tuple[Step, ...] = ()
    progress: str = ""  # the agent's progress line
    mode: Literal["steps-and-activity", "steps", "activity"] = "steps-and-activity"
    running: bool = True
    working: bool = False  # the agent has been silent for a while
    ending: str = ""  # a sentence
    stopping: str = ""  # a sentence, which takes the place of Stop and of the signs of work
    asker: str = ""  # who is waiting for it; a late answer then comes as a new message, since an edit notifies nobody
    run_again: bool = False
    votes: bool = False
