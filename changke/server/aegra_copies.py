"""What Aegra keeps: runs and thread names in Postgres, and replayable streams in Redis."""

from datetime import datetime

from aegra_api.settings import settings as aegra
from redis import Redis

from changke.agent import Agent
from changke.server.callers import ARRIVAL_KEY
from changke.server.copies import KEPT_METADATA, UNFINISHED, Copies
from memory.errors import BadSetting

_REDIS_SECONDS = 5

_DROP_RUNS = """
    WITH stale AS (
        SELECT run_id FROM runs WHERE created_at < %(expired)s AND updated_at < %(expired)s
        UNION
        SELECT run_id FROM erasures JOIN sessions USING (user_id) JOIN runs ON thread_id = sessions.id
        WHERE (config -> 'configurable' -> %(arrival)s -> 'epoch') IS DISTINCT FROM to_jsonb(epoch)
          AND (runs.updated_at < %(erased)s OR erasures.user_id = %(at_once)s)
    ), dropped AS (
        DELETE FROM runs WHERE run_id IN (SELECT * FROM stale) AND status <> ALL(%(unfinished)s)
        RETURNING run_id, thread_id
    ), emptied AS (
        UPDATE thread SET
            metadata_json = (
                SELECT coalesce(jsonb_object_agg(key, value), '{}') FROM jsonb_each(metadata_json)
                WHERE key = ANY(%(kept)s)
            ),
            status = CASE
                WHEN status = 'busy' OR EXISTS (SELECT FROM checkpoints WHERE thread_id = thread.thread_id) THEN status
                ELSE 'idle'
            END
        WHERE thread_id IN (SELECT thread_id FROM dropped)
    )
    SELECT run_id FROM dropped
"""
_MAY_CLEAN = "SELECT WHERE has_table_privilege(to_regclass('runs'), 'DELETE')"


class AegraCopies(Copies):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        with self._database.connection() as conn:
            if conn.execute(_MAY_CLEAN).rowcount == 0:
                raise BadSetting("Aegra's DATABASE_URL must name Changke's database, and the role that owns it")
        self._redis = Redis.from_url(aegra.redis.REDIS_URL, socket_timeout=_REDIS_SECONDS)

    def _drop_runs(self, *, expired_before: datetime, erased_before: datetime, at_once: str | None) -> None:
        times = {"expired": expired_before, "erased": erased_before, "at_once": at_once}
        names = {"arrival": ARRIVAL_KEY, "unfinished": UNFINISHED, "kept": KEPT_METADATA}
        # If Redis fails, the rows stay for the next sweep to find.
        with self._database.transaction() as conn:
            dropped = conn.execute(_DROP_RUNS, times | names, prepare=False).fetchall()
            if dropped and aegra.redis.REDIS_BROKER_ENABLED:
                self._redis.delete(*(f"{aegra.redis.REDIS_CHANNEL_PREFIX}cache:{run['run_id']}" for run in dropped))
