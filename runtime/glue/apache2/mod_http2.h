/* The part of the glue that needs mod_http2's private structures. h2_mplx.c includes it. */
#include "ap_honeyfarm.h"

#include <nghttp2/nghttp2.h>

/* In h2_mplx.polling: the connection's thread sleeps, and cannot go on without the lock. */
#define HONEYFARM_ASLEEP 2

static bool is_at_rest(h2_mplx *m, h2_session *session)
{
    return m->polling == HONEYFARM_ASLEEP && session->state == H2_SESSION_ST_WAIT
        && !h2_c1_io_pending(&session->io) && !nghttp2_session_want_write(session->ngh2);
}

static void release_connection(conn_rec *stream)
{
    apr_thread_mutex_unlock(h2_conn_ctx_get(stream)->mplx->lock);
}

/* That thread has just handed the stream over, and is normally asleep within microseconds. */
static bool hold_connection(conn_rec *stream, struct hf_http2 *state)
{
    enum { TRIES = 200, PAUSE_US = 50 };
    h2_conn_ctx_t *context = h2_conn_ctx_get(stream);
    h2_mplx *m = context->mplx;

    for (int tries = 0; tries < TRIES; tries++) {
        apr_thread_mutex_lock(m->lock);
        h2_session *session = m->aborted ? NULL : h2_conn_ctx_get(m->c1)->session;
        bool alone = session && h2_ihash_count(m->streams) == 1 && h2_ihash_get(m->streams, context->stream_id);
        if (alone && is_at_rest(m, session)) {
            state->stream = (uint32_t)context->stream_id;
            state->connection_window = nghttp2_session_get_remote_window_size(session->ngh2);
            state->stream_window = nghttp2_session_get_stream_remote_window_size(session->ngh2, context->stream_id);
            state->initial_window = nghttp2_session_get_remote_settings(session->ngh2, NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE);
            state->body_open = nghttp2_session_get_stream_remote_close(session->ngh2, context->stream_id) == 0;
            return true;
        }
        apr_thread_mutex_unlock(m->lock);
        if (!alone)
            break;
        apr_sleep(PAUSE_US);
    }
    return false;
}
