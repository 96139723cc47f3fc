"""The ways in which servers differ and fail."""

import json
import socket
import time

import pytest

from annotator.judging import prompts
from annotator.store import jobs
from tests.judging.scripted import (
    KEEP_ALIVE,
    KEY,
    completion,
    error,
    judged,
    number_in,
    rightly,
    says,
)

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
    assert prompts.as_sent(kept) == request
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
    assert "takes no temperature" in result.stderr and "0 without a label" in result.stdout
    assert len(server.requests) == 5 and server.requests[-1]["max_completion_tokens"] == 2048


def test_one_odd_rejection_does_not_reword_the_other_requests(answers, judge, server):
    answers(3)
    server.script = lambda r: error(400, "max_tokens is too large") if number_in(r) == 1 else rightly(r)
    assert "1 without a label" in judge().stdout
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
        (error(403, 'm requires moderation. Your input was flagged for "violence"', 403), "flagged"),
        (
            error(400, "The response was filtered by the content management policy.", "content_filter"),
            "filtered",
        ),
        (
            (
                200,
                {
                    "choices": [
                        {"message": {"content": '{"label": "supported"}'}, "error": {"message": "lost"}}
                    ]
                },
            ),
            "lost",
        ),
        (error(500, "crashed"), "500: crashed"),
        (None, "No reply came"),
    ],
)
def test_a_fault_gives_no_label_and_is_retried_by_the_next_job(project, answers, judge, server, reply, cause):
    answers(2)
    server.script = lambda request: reply if number_in(request) == 1 else rightly(request)
    result = judge()
    assert "2 of 2 items judged, 1 without a label" in result.stdout and cause in result.stderr
    assert [label.value for label in judged(project)] == [None, "contradicted"]
    server.script, server.requests = rightly, []
    judge()
    assert list(map(number_in, server.requests)) == [1]
    assert [label.value for label in judged(project)] == [None, "supported", "contradicted"]


def test_keep_alive_lines_and_an_unknown_finish_reason_are_accepted(answers, judge, server):
    answers(1)
    server.script = lambda request: (200, "\n\n" + json.dumps(says("supported", finish="eos")[1]))
    assert "0 without a label" in judge().stdout


@pytest.mark.parametrize("count", [2**64 - 1, -1])
def test_an_impossible_token_count_is_left_out_and_the_label_kept(answers, judge, server, count):
    answers(1)
    usage = {"prompt_tokens": count, "completion_tokens": 10}
    server.script = lambda request: (200, says("supported")[1] | {"usage": usage})
    assert "0 without a label. Requests: 1. Tokens: 0 in, 10 out." in judge().stdout


@pytest.mark.parametrize("keeps_alive", [False, True])
def test_a_request_has_a_deadline_and_is_not_sent_again(answers, judge, server, monkeypatch, keeps_alive):
    monkeypatch.setattr("annotator.judging.client.DEADLINE_SECONDS", 0.2)
    answers(1)
    server.script = lambda request: KEEP_ALIVE if keeps_alive else server.release.wait() and None
    result = judge(fails=True)
    assert "timed out" in result.stderr and "No item got a label" in result.stderr
    assert "Requests: 1." in result.stdout


QUOTA = "You exceeded your current quota, please check your plan and billing details."


@pytest.mark.parametrize(
    "reply",
    [
        (429, [{"error": {"code": 429, "message": f"{QUOTA} Please retry in 0.01s."}}]),
        error(429, f"{QUOTA} See https://help.example/error-code#token-limit", "insufficient_quota"),
        error(429, "You have exceeded token rate limit. Please retry after 0 seconds.", "429"),
        (200, {"error": {"code": 429, "message": "Rate limited upstream"}}),
        error(529, "Overloaded"),
    ],
    ids=["Gemini", "DashScope", "Azure", "OpenRouter", "overloaded"],
)
def test_a_throttle_is_waited_out_however_it_is_worded(answers, judge, server, reply):
    answers(1)
    server.script = lambda request: reply if len(server.requests) < 5 else rightly(request)
    assert "0 without a label. Requests: 5." in judge().stdout


def test_content_in_parts_is_read_without_its_thinking(project, answers, judge, server):
    answers(1)
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"label": "partial"}'}]}
    parts = [thinking, {"type": "text", "text": '{"label": '}, {"type": "text", "text": '"supported"}'}]
    server.script = lambda request: completion(parts)
    judge()
    assert [label.value for label in judged(project)] == ["supported"]


@pytest.mark.parametrize(
    ("passage", "tokens", "server_says", "is_cut"),
    [
        ("leave days " * 3000, 4096, {}, True),
        ("leave days " * 3000, 6600, {}, False),
        ("年假结转" * 3000, 4096, {}, True),
        ("年假结转" * 3000, 6600, {}, False),
        ("年假结转" * 1000, 2050, {"system_fingerprint": "fp_ollama"}, True),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_prompt_cut_short_in_silence_gives_no_label(
    project, load, judge, server, passage, tokens, server_says, is_cut
):
    load("run", [{"question": "Why?", "answer": "Five days.", "contexts": [passage]}], "--name", "long")
    server.script = lambda request: (200, says("supported", tokens)[1] | server_says)
    for _again in range(2):  # nor is the stored reply taken for a label the next time
        assert ("only a part of the prompt" in judge(fails=is_cut).stderr) == is_cut
        assert judged(project)[-1].value == (None if is_cut else "supported")


def test_a_claim_called_not_factual_is_counted_as_calibration_counts_it(annotator, answers, judge, server):
    answers(4)
    server.script = lambda request: says("not_factual") if number_in(request) < 3 else rightly(request)
    result = judge()
    assert "2 without a label" in result.stdout and "asking again will not help" in result.stderr
    assert json.loads(annotator("calibrate", "--json").stdout)["judges"][0]["no_verdict"] == 2


@pytest.fixture
def environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return monkeypatch.setenv


def test_loopback_is_direct_and_any_other_server_is_reached_by_a_named_proxy(
    answers, judge, server, environment
):
    answers(1)
    proxy = f"127.0.0.1:{server.server_port}"
    environment("http_proxy", f"http://me:secret@{proxy}")
    assert "proxy" not in judge().stderr and server.path == "/v1/chat/completions"
    environment("OPENAI_BASE_URL", "http://model.test/v1")
    said = judge(name="far").stderr
    assert f"to http://model.test/v1 through the proxy http://{proxy}," in said and "secret" not in said
    assert server.path == "http://model.test/v1/chat/completions"


def test_a_socks_proxy_works(answers, judge, server, environment):
    class Socks(server.RequestHandlerClass):
        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            server.host = self.rfile.read(self.rfile.read(5)[4] + 2)[:-2]
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            super().handle()

    answers(1)
    server.RequestHandlerClass = Socks
    environment("ALL_PROXY", f"socks5://127.0.0.1:{server.server_port}")
    environment("OPENAI_BASE_URL", "http://model.test/v1")
    assert "0 without a label" in judge().stdout and server.host == b"model.test"
    environment("ALL_PROXY", "socks4://127.0.0.1:1")
    assert "ALL_PROXY" in judge(fails=True).stderr


def test_stale_certificates_matter_only_to_https_and_are_named(answers, judge, server, environment):
    answers(1)
    environment("SSL_CERT_FILE", "gone.pem")
    judge()
    environment("OPENAI_BASE_URL", server.address.replace("http:", "https:"))
    assert "SSL_CERT_FILE" in judge(name="secure", fails=True).stderr


def test_a_rate_limit_and_a_full_queue_are_waited_out(answers, judge, server):
    answers(1)
    replies = [error(429, "slow down", retry_after=0.3), error(503, "busy"), *[error(429, "again")] * 4]
    times = []
    server.script = lambda r: times.append(time.monotonic()) or (replies.pop(0) if replies else rightly(r))
    assert "0 without a label" in judge().stdout
    assert times[1] - times[0] >= 0.3


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "Check OPENAI_API_KEY"),
        (error(402, "Insufficient Balance"), "balance is spent"),
        (error(429, "Check your plan.", "insufficient_quota"), "balance is spent"),
        (error(400, "Access denied.", "Arrearage"), "balance is spent"),
        (error(400, "Budget has been exceeded!", "budget_exceeded"), "balance is spent"),
        ((200, {"error": {"code": 402, "message": "Insufficient credits"}}), "balance is spent"),
        (error(403, "This key has no access to the model."), "Check OPENAI_API_KEY"),
        (error(404, "model 'm' not found"), "no such model"),
        (error(307, "moved", location="/elsewhere"), "OPENAI_BASE_URL"),
    ],
)
def test_a_hopeless_fault_stops_the_job_after_one_request(project, answers, judge, server, reply, advice):
    answers(5)
    server.script = lambda request: reply
    result = judge(fails=True)
    assert advice in result.stderr
    assert len(server.requests) == 1 and judged(project) == []
    assert KEY not in result.output + "".join(project.db.conn.iterdump()) + jobs.exchange(project, 1).reply


def test_a_server_that_only_fails_is_given_up(answers, judge, server):
    answers(40, labelled=False)
    server.script = lambda request: error(400, "no")
    assert "keeps failing" in judge("--concurrency", "1", fails=True).stderr
    assert len(server.requests) == 20


def test_a_server_that_is_down_stops_the_job(answers, judge, monkeypatch):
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
