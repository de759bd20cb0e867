"""What is kept of one answer: its content for later requests, and its tokens for the daily cap."""

import asyncio
from concurrent.futures import Executor

from spillgate.proxy.answer import Answer
from spillgate.proxy.lane_client import LaneClient
from spillgate.proxy.screening import Screened, Screener
from spillgate.proxy.token_estimate import BYTES_PER_TOKEN, estimated_tokens
from spillgate.state.spending import Spending


class AnswerRecord:
    """Each step is taken once, and before the client has the end, or its next request could come first."""

    def __init__(
        self,
        answer: Answer,
        lane: LaneClient,
        screened: Screened,
        screener: Screener,
        spending: Spending | None,
        threads: Executor,
    ) -> None:
        """`spending` is None where the answer costs nothing."""
        self.answer = answer
        self._lane = lane
        self._screened = screened
        self._screener = screener
        self._spending = spending
        self._threads = threads
        self._is_noted = False

    async def note_content(self) -> None:
        if self._is_noted:
            return
        self._is_noted, lane, issued = True, self._lane.lane, self.answer.issued
        self._lane.note_issued(issued)
        noted = self._threads.submit(self._screener.note_answer, self._screened, lane, self.answer)
        # The next request depends on nothing else that the remote says.
        if issued or lane == "local":
            await asyncio.shield(asyncio.wrap_future(noted))

    async def close(self) -> None:
        """A reply that broke off or has no usage is counted by its size, so that the cap still holds."""
        if spending := self._spending:
            self._spending, answer = None, self.answer
            said = sum(map(len, (*answer.texts, *(arguments for *_, arguments in answer.calls))))
            given = answer.input_tokens or estimated_tokens(self._screened.contents)
            spending.add(given + (answer.output_tokens or said // BYTES_PER_TOKEN))
        await self.note_content()
