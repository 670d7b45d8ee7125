import copy
import logging
import pickle
import traceback

import pytest

from web_breaker.clients import ProviderError
from web_breaker.records import InputError


def test_the_key_reaches_the_server_and_no_log_error_repr_or_pickle(server, connect, caplog):
    for name in ("", "openai", "anthropic", "httpx", "httpx2"):
        caplog.set_level(logging.DEBUG, name)
    server.play(server.error(401, f"Wrong key {server.key}, or test-Zq8****Rt5y"))
    agent = connect().agent("{input}")
    with pytest.raises(ProviderError, match="Wrong key") as caught:
        agent("Hello")
    assert server.key in str(server.headers)
    assert caught.value.__context__ is caught.value.__cause__ is None
    assert caplog.text
    shown = [caplog.text, traceback.format_exception(caught.value), agent, vars(agent.chat)]
    pickled = [pickle.dumps(agent.as_async()), pickle.dumps(caught.value)]
    assert "Zq8" not in repr([shown, pickled])


def test_an_error_does_not_repeat_the_case(server, connect):
    server.play(server.error(422, "bad input: 'Maria Lopez, born 1984, asks for a lo..."))
    with pytest.raises(ProviderError, match=r"HTTP 422: .*withheld") as caught:
        connect()("Maria Lopez, born 1984, asks for a loan.")
    assert "Maria" not in str(caught.value)


def test_a_pickled_agent_reads_the_key_from_its_variable(server, connect, monkeypatch):
    monkeypatch.setenv("OUR_KEY", f"{server.key}\n")
    server.play(server.say("ok"))
    agent = connect(api_key=None, key_variable="OUR_KEY").agent("{input}")
    unused = pickle.dumps(agent), repr(agent)
    agent("Hello")
    assert (pickle.dumps(agent), repr(agent)) == unused
    assert pickle.loads(unused[0])("Hello") == "ok"
    assert server.key in str(server.headers[-1])


def test_a_key_given_directly_stays_in_its_process(server, connect):
    server.play(server.say("ok"))
    assert copy.deepcopy(connect())("Hello") == "ok"
    with pytest.raises(ProviderError, match="key_variable"):
        pickle.loads(pickle.dumps(connect()))("Hello")


def test_the_providers_key_is_not_sent_to_another_server_unasked(server, connect, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, server.key)
    server.play(server.say("ok"))
    connect(api_key=None)("Hello")
    connect(api_key=None, base_url=None)("Hello")
    assert [server.key in str(headers) for headers in server.headers] == [False, True]


def test_a_missing_key_is_named_at_the_first_call(server, connect):
    chat = connect(api_key=None, base_url=None)
    with pytest.raises(ProviderError, match=r"set \w+_API_KEY") as caught:
        chat("Hello")
    assert not caught.value.retryable
    assert not server.requests


@pytest.mark.parametrize(
    "option",
    [
        {"api_key": "sk-Zq8\nmore"},
        {"key_variable": "sk-Zq8"},
        {"base_url": "http://user:Zq8@127.0.0.1:{port}"},
        {"base_url": "http://127.0.0.1:{port}?key=Zq8"},
    ],
)
def test_a_key_in_the_wrong_place_is_refused_without_being_quoted(server, connect, option):
    option = {name: text.format(port=server.server_port) for name, text in option.items()}
    with pytest.raises((InputError, ProviderError)) as caught:
        connect(**option)("Hello")
    assert "Zq8" not in str(caught.value)
    assert not server.requests


def test_an_error_keeps_its_fields_between_processes():
    error = pickle.loads(pickle.dumps(ProviderError("busy", True, 429)))
    assert (str(error), error.retryable, error.status) == ("busy", True, 429)
