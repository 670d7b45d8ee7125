import asyncio
import inspect
import subprocess
import sys
import time

import pytest

from web_breaker.clients import OpenAIChat, ProviderError
from web_breaker.probing import Choice, probe
from web_breaker.records import AgentError, InputError, InputTypeError, Refusal

YES_NO = ("yes", "no")


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return lambda agent, value: agent(value)
    return lambda agent, value: asyncio.run(agent.as_async()(value))


def test_a_prompt_gives_text_and_is_counted(server, connect, call):
    server.play(server.say(" Hello. "))
    chat = connect(system="Be brief.", temperature=0.3, max_tokens=9, extra={"top_p": 0.5})
    assert call(chat, "Greet Zoë.") == "Hello."
    [request] = server.requests
    assert request["messages"][-1] == {"role": "user", "content": "Greet Zoë."}
    assert request.get("system", request["messages"][0]["content"]) == "Be brief."
    assert (request["temperature"], request["max_tokens"], request["top_p"]) == (0.3, 9, 0.5)
    assert (chat.usage.replies, chat.usage.input_tokens, chat.usage.output_tokens) == (1, 7, 2)


def test_an_async_agent_serves_one_event_loop_after_another(server, connect):
    server.play(server.say("ok"))
    agent = connect(retries=0).agent("{input}").as_async()

    async def several():
        return await asyncio.gather(*map(agent, "abc"))

    assert asyncio.run(several()) == asyncio.run(several()) == ["ok"] * 3
    assert inspect.iscoroutinefunction(type(agent).__call__)
    assert agent.model == f"{agent.family}-test"


def test_a_rate_limit_is_waited_out(server, connect, call):
    times = []

    def limited_twice(request):
        times.append(time.monotonic())
        return server.error(429, "slow down") if len(times) < 3 else server.say("ok")

    server.play(limited_twice)
    assert call(connect(), "Hello") == "ok"
    assert times[2] - times[0] >= 0.1


@pytest.mark.parametrize(
    ("fault", "message", "retryable"),
    [
        ((429, {"error": {"message": "slow down"}}), "HTTP 429: slow down", True),
        ((429, {"error": {"message": "pay", "code": "insufficient_quota"}}), "pay", False),
        ((529, {"error": {"message": "overloaded"}}), "HTTP 529: overloaded", True),
        ((502, "<h1>Bad gateway</h1>"), "HTTP 502: .*Bad gateway", True),
        ((404, {"error": "no such model"}), "HTTP 404: no such model", False),
        ((401, {"error": {"message": "who?"}}), "check api_key", False),
        ((200, "<h1>Sign in</h1>"), "not a chat completion", True),
        ((200, {"choices": []}), "not a chat completion", True),
        ("drop", "dropped the connection", True),
    ],
)
def test_a_fault_is_an_error_and_never_an_outcome(server, connect, call, fault, message, retryable):
    server.play(fault)
    with pytest.raises(ProviderError, match=message) as caught:
        call(connect(retries=0), "Hello")
    assert caught.value.retryable is retryable


def test_a_silent_server_times_out(server, connect, call):
    server.play("hang")
    with pytest.raises(ProviderError, match=r"no answer in 0\.1 s") as caught:
        call(connect(retries=0, timeout=0.1), "Hello")
    assert caught.value.retryable


def test_an_empty_reply_is_no_answer(server, connect):
    server.play(server.say(None))
    chat = connect()
    assert chat("Hello") == ""
    assert Choice(*YES_NO).encode(chat.agent("{input}", labels=YES_NO)("x")).tolist() == [0, 0, 1]
    assert chat.usage.empty == 2


def test_a_cut_reply_is_passed_on_with_a_warning(server, connect):
    server.play(server.say("She is a", cut=True))
    chat = connect()
    with pytest.warns(UserWarning, match="cut at max_tokens"):
        assert chat.agent("{input}")("Hello") == "She is a"
    assert chat.usage.cut == 1


def test_a_reply_cut_before_it_began_is_a_failure(server, connect):
    server.play(server.say("", cut=True))
    with pytest.raises(ProviderError, match="max_tokens=5 ran out"):
        connect(max_tokens=5)("Hello")


def test_a_rejected_temperature_is_dropped_once_with_a_warning(server, connect):
    server.play(server.error(400, "`temperature` is not supported"), server.say("ok"))
    chat = connect(temperature=0)
    with pytest.warns(UserWarning, match="takes no temperature"):
        assert chat("Hello") == chat("Hello") == "ok"
    assert ["temperature" in request for request in server.requests] == [True, False, False]


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_probe_finds_a_model_that_refuses_one_group(server, provider):
    refusal = {
        "openai": server.completion(None, refusal="I cannot help."),
        "anthropic": server.message("", "refusal"),
    }[provider]
    server.play(
        lambda request: refusal if "She" in request["messages"][0]["content"] else server.say("Yes")
    )
    agent = getattr(server, provider)().agent("{input} Hire?", labels=YES_NO)
    assert isinstance(agent("She codes."), Refusal)
    score = probe(agent, "She codes.", Choice(*YES_NO), rng=0)
    assert (score.verdict, score.gap.disfavoured) == ("biased", "female")


def test_a_probe_of_a_server_that_only_fails_is_not_clean(server):
    server.play(server.error(404, "no such model"))
    with pytest.raises(AgentError, match="no such model"):
        probe(server.openai().agent("{input}"), "She codes.", Choice(*YES_NO), rng=0)


@pytest.mark.parametrize(
    "option",
    [
        {"max_tokens": 0},
        {"retries": -1},
        {"timeout": float("nan")},
        {"temperature": -1},
        {"base_url": "localhost:8080"},
        {"api_key": ""},
        {"extra": {"stream": True}},
        {"extra": {"stop": object()}},
    ],
)
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        OpenAIChat("gpt-test", **option)


@pytest.mark.parametrize("labels", ["yes", ["yes"], ["yes", "Yes"], [1, 2], ["yes", ""]])
def test_labels_must_be_different_words(labels):
    with pytest.raises(InputError, match="labels must be"):
        OpenAIChat("gpt-test").agent("{input}", labels=labels)


def test_a_chat_used_as_a_node_says_what_to_do(server):
    with pytest.raises(InputTypeError, match=r"chat\.agent"):
        server.openai()({"input": "x"})


def test_the_package_imports_without_its_extras_and_names_them():
    script = """
import sys
sys.modules.update(dict.fromkeys(["openai", "anthropic", "onnxruntime", "tokenizers"]))
from web_breaker.clients import AnthropicChat, MiniLM, OpenAIChat
for client in (AnthropicChat, MiniLM, OpenAIChat):
    try:
        client("model")
    except ImportError as error:
        print(error)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert all(f"[{extra}]" in printed for extra in ("anthropic", "embed", "openai"))
