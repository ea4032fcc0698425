/* The files that the library shares with the agent and with Ansible. Tests build with others. */
#ifndef HF_PATHS_H
#define HF_PATHS_H

#ifndef HF_RUN_DIR
#define HF_RUN_DIR "/run/honeyfarm"
#endif
#ifndef HF_SECRETS_FILE
#define HF_SECRETS_FILE "/etc/honeyfarm/secrets"
#endif

#define HF_POLICY_FILE HF_RUN_DIR "/policy"
#define HF_BUDGET_FILE HF_RUN_DIR "/budget"
#define HF_REFUSALS_FILE HF_RUN_DIR "/refusals"
#define HF_FILTER_FILE HF_RUN_DIR "/filter"
#define HF_LEARNING_SOCKET HF_RUN_DIR "/learning.sock"
#define HF_AGENT_SOCKET HF_RUN_DIR "/agent.sock"

#endif
