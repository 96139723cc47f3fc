"""The ways in which servers differ and fail."""

import json
import socket
import time

import pytest

from annotator.store import jobs
from tests.judging.scripted import KEY, completion, error, judged, number_in, rightly, says, wait_until

pytest_plugins = ["tests.judging.scripted"]


def test_a_request_asks_for_a_schema_at_temperature_zero_and_is_kept_exactly(project, answers, judge, server):
    answers(1)
    judge("--extra-body", '{"enable_thinking": false}')
    [request], [label] = server.requests, judged(project)
    assert (request["temperature"], request["max_tokens"], request["enable_thinking"]) == (0, 2048, False)
    schema = request["response_format"]["json_schema"]["schema"]
    instructions = request["messages"][0]["content"]
    assert "JSON" in instructions and json.dumps(schema) in instructions
    assert server.authorization == f"Bearer {KEY}"
    assert (label.value, label.reason, label.confidence) == ("supported", "It reads as supported.", 0.9)
    kept = jobs.exchange(project, json.loads(label.detail)["exchange"])
    assert json.loads(kept.request) == request
    assert kept.reply == json.dumps(says("supported")[1])


@pytest.mark.parametrize(("accepted", "rejections"), [("json_object", 1), (None, 2)])
def test_the_format_steps_down_and_is_remembered(project, answers, judge, server, accepted, rejections):
    answers(5)
    refusal = error(400, "This response_format type is unavailable now")
    server.script = lambda r: rightly(r) if r.get("response_format", {}).get("type") == accepted else refusal
    assert "takes no JSON schema" in judge().stderr
    assert len(server.requests) == 5 + rejections
    assert all(label.value for label in judged(project))


def test_a_reasoning_model_gets_no_temperature_and_its_own_name_for_the_limit(answers, judge, server):
    def script(request):
        if "max_tokens" in request:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return error(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return rightly(request)

    answers(3)
    server.script = script
    result = judge()
    assert "takes no temperature" in result.stderr and "0 without a verdict" in result.stdout
    assert len(server.requests) == 5 and server.requests[-1]["max_completion_tokens"] == 2048


def test_one_odd_rejection_does_not_reword_the_other_requests(answers, judge, server):
    answers(3)
    server.script = lambda r: error(400, "max_tokens is too large") if number_in(r) == 1 else rightly(r)
    assert "1 without a verdict" in judge().stdout
    assert "max_tokens" in server.requests[-1]


def test_a_cut_off_reply_is_asked_for_once_more_with_more_room(project, answers, judge, server):
    answers(2)
    server.script = lambda r: says(
        "supported", finish="stop" if (number_in(r), r["max_tokens"]) == (1, 8192) else "length"
    )
    judge()
    assert [request["max_tokens"] for request in server.requests] == [2048, 8192] * 2
    assert [label.value for label in judged(project)] == ["supported", None]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (says("supported", finish="content_filter"), "refused"),
        (completion(None, refusal="I cannot help with that."), "refused"),
        (completion("", reasoning_content='{"label": "supported"}'), "empty"),
        (completion("Supported, I think."), "no JSON"),
        (says("excellent"), "not on the scale"),
        ((200, {"error": {"message": "upstream failed"}}), "upstream failed"),
        ((200, "<html>Sign in to the proxy</html>"), "no completion"),
        ((200, {"choices": []}), "no completion"),
        (error(400, "the request exceeds the available context size"), "context size"),
        (error(500, "crashed"), "500: crashed"),
        (None, "No reply came"),
    ],
)
def test_a_fault_is_no_verdict_and_is_retried_by_the_next_run(project, answers, judge, server, reply, cause):
    answers(2)
    server.script = lambda request: reply if number_in(request) == 1 else rightly(request)
    result = judge()
    assert "2 of 2 items judged, 1 without a verdict" in result.stdout and cause in result.stderr
    assert [label.value for label in judged(project)] == [None, "contradicted"]
    server.script, server.requests = rightly, []
    judge()
    assert list(map(number_in, server.requests)) == [1]
    assert [label.value for label in judged(project)] == [None, "supported", "contradicted"]


def test_keep_alive_lines_and_an_unknown_finish_reason_are_accepted(answers, judge, server):
    answers(1)
    server.script = lambda request: (200, "\n\n" + json.dumps(says("supported", finish="eos")[1]))
    assert "0 without a verdict" in judge().stdout


@pytest.mark.parametrize("count", [2**64 - 1, -1])
def test_an_impossible_token_count_is_left_out_and_the_verdict_kept(answers, judge, server, count):
    answers(1)
    usage = {"prompt_tokens": count, "completion_tokens": 10}
    server.script = lambda request: (200, says("supported")[1] | {"usage": usage})
    assert "0 without a verdict. Requests: 1. Tokens: 0 in, 10 out." in judge().stdout


def test_a_request_that_times_out_is_not_sent_again(answers, judge, server, monkeypatch):
    monkeypatch.setattr("annotator.judging.client.TIMEOUT_SECONDS", 0.2)
    answers(1)
    server.script = lambda request: server.release.wait() and None
    result = judge()
    assert "timed out" in result.stderr and "Requests: 1." in result.stdout
    wait_until(lambda: server.requests)  # the client may have given up before the server read it
    assert len(server.requests) == 1


def test_a_rate_limit_and_a_full_queue_are_waited_out(answers, judge, server):
    answers(1)
    replies = [error(429, "slow down", retry_after=0.3), error(503, "busy"), *[error(429, "again")] * 4]
    times = []
    server.script = lambda r: times.append(time.monotonic()) or (replies.pop(0) if replies else rightly(r))
    assert "0 without a verdict" in judge().stdout
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "Check OPENAI_API_KEY"),
        (error(402, "Insufficient Balance"), "balance is spent"),
        (error(429, "Check your plan.", "insufficient_quota"), "balance is spent"),
        (error(400, "Access denied.", "Arrearage"), "balance is spent"),
        (error(404, "model 'm' not found"), "no such model"),
        (error(307, "moved", location="/elsewhere"), "OPENAI_BASE_URL"),
    ],
)
def test_a_hopeless_fault_stops_the_run_after_one_request(project, answers, judge, server, reply, advice):
    answers(5)
    server.script = lambda request: reply
    result = judge(fails=True)
    assert advice in result.stderr
    assert len(server.requests) == 1 and judged(project) == []
    assert KEY not in result.output + "".join(project.db.conn.iterdump())


def test_a_server_that_only_fails_is_given_up(answers, judge, server):
    answers(40, labelled=False)
    server.script = lambda request: error(400, "no")
    assert "keeps failing" in judge("--concurrency", "1", fails=True).stderr
    assert len(server.requests) == 20


def test_a_server_that_is_down_stops_the_run(answers, judge, monkeypatch):
    answers(2)
    with socket.socket() as deaf:  # it holds the port, so that no other server can take it
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        monkeypatch.setenv("OPENAI_BASE_URL", address)
        assert f"Nothing answers at {address}" in judge(fails=True).stderr


@pytest.mark.parametrize(
    "address", ["", "127.0.0.1:1/v1", "http://me:secret@127.0.0.1:1", "http://127.0.0.1:x"]
)
def test_no_address_is_assumed(answers, judge, monkeypatch, address):
    answers(1)
    monkeypatch.setenv("OPENAI_BASE_URL", address)
    message = judge("--dry-run", fails=True).stderr
    assert "Set OPENAI_BASE_URL" in message and "secret" not in message


def test_ollamas_short_context_is_warned_of(answers, judge, server, monkeypatch):
    answers(1)
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("/v1", "/ollama/v1"))
    assert "OLLAMA_CONTEXT_LENGTH" in judge("--dry-run").stderr
