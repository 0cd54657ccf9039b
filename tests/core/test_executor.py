import threading
import time
from contextlib import contextmanager

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from std_msgs.msg import String
from std_srvs.srv import Trigger

from gatepilot_core.ros.executor import FlightExecutor


@contextmanager
def spinning(node):
    executor, stopping = FlightExecutor(), threading.Event()
    executor.add_node(node)
    (thread := threading.Thread(target=executor.spin_until, args=(stopping,))).start()
    try:
        yield
        assert thread.is_alive()
    finally:
        stopping.set()
        executor.wake()
        thread.join()


def eventually(done):
    deadline = time.monotonic() + 10
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_it_serves_every_kind_of_entity_even_those_made_and_destroyed_as_it_spins(ros):
    node, heard = Node("busy"), []
    publisher, inner = node.create_publisher(String, "words", 10), node.create_client(Trigger, "inner")

    async def outer(*_):
        return await inner.call_async(Trigger.Request())

    def once():
        heard.append("tick")
        node.destroy_timer(timer)

    node.create_service(Trigger, "inner", lambda *_: Trigger.Response(message="deep"))
    node.create_service(Trigger, "outer", outer, callback_group=ReentrantCallbackGroup())
    with spinning(node):
        timer = node.create_timer(0.1, once)
        eventually(lambda: heard == ["tick"])
        node.create_guard_condition(lambda: heard.append("guard")).trigger()
        eventually(lambda: "guard" in heard)
        for _ in range(20):
            subscription = node.create_subscription(String, "words", lambda message: heard.append(message.data), 1)
            eventually(lambda: publisher.publish(String(data="word")) or heard[-1] == "word")
            node.destroy_subscription(subscription)
            heard.append("gone")
        client = node.create_client(Trigger, "outer")
        eventually(lambda: client.service_is_ready() and inner.service_is_ready())
        eventually((call := client.call_async(Trigger.Request())).done)
    assert (call.result().message, heard.count("tick"), heard.count("guard")) == ("deep", 1, 1)


def test_a_flood_of_messages_starves_neither_a_timer_nor_a_service(ros):
    node, ticks = Node("flooded"), []
    publisher = node.create_publisher(String, "words", 10)
    node.create_subscription(String, "words", publisher.publish, 10)
    node.create_timer(0.01, lambda: ticks.append(1))
    node.create_service(Trigger, "stop", lambda *_: Trigger.Response(success=True))
    client = node.create_client(Trigger, "stop")
    with spinning(node):
        eventually(lambda: publisher.publish(String()) or (client.service_is_ready() and len(ticks) > 20))
        eventually(client.call_async(Trigger.Request()).done)
