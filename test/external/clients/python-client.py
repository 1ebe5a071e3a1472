"""Calls tools in one session of Python's MCP client, and prints each result as a line of JSON.

Usage: python-client.py URL KEY TOOL...
"""

import asyncio
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main(url: str, key: str, *tools: str) -> None:
    async with (
        httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        for tool in tools:
            result = await session.call_tool(tool, {})
            print(result.model_dump_json(exclude_none=True))


asyncio.run(main(*sys.argv[1:]))
