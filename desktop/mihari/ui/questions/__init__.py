"""The dialogs in which a person answers questions."""

from mihari.ui.questions.desk import QuestionDesk

__all__ = ["QuestionDesk"]
