"""Hyperparameters that change linearly during training."""

from dataclasses import dataclass

from allennlp.common import FromParams


@dataclass(frozen=True)
class Schedule(FromParams):
    """A linear interpolation over the fraction of training that is complete.

    # Parameters

    start, end : `float`
        The values before and after the interpolation.
    since, until : `float`
        The fractions of training at which it begins and ends.
    """

    start: float
    end: float
    since: float = 0.0
    until: float = 1.0

    def get_value(self, progress: float) -> float:
        """Returns the value when the fraction `progress` of training is complete."""
        if progress >= self.until:
            return self.end
        if progress <= self.since:
            return self.start
        fraction = (progress - self.since) / (self.until - self.since)
        return self.start + fraction * (self.end - self.start)


@dataclass(frozen=True)
class QuestionCountSchedule(FromParams):
    """A linear interpolation over the number of questions that a model was trained on.

    # Parameters

    start, end : `float`
        The values before and after the interpolation.
    since_questions, until_questions : `float`
        The question counts at which it begins and ends.
    """

    start: float
    end: float
    until_questions: float
    since_questions: float = 0

    def get_value(self, question_count: float) -> float:
        """Returns the value for a model that was trained on `question_count` questions."""
        schedule = Schedule(self.start, self.end, self.since_questions, self.until_questions)
        return schedule.get_value(question_count)


def get_scheduled_value(setting: float | Schedule | QuestionCountSchedule, time: float) -> float:
    """Returns the current value of a hyperparameter.

    # Parameters

    setting : `float | Schedule | QuestionCountSchedule`
        A constant or a schedule.
    time : `float`
        The progress of training, in the schedule's own unit.
    """
    return setting if isinstance(setting, int | float) else setting.get_value(time)
