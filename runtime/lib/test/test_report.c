#include "budget.h"
#include "check.h"
#include "paths.h"
#include "report.h"

#include <arpa/inet.h>
#include <unistd.h>

int main(void)
{
    static char bytes[HF_MESSAGE_MAX], url[5000], spooled[HF_MESSAGE_MAX];
    static struct hf_budget empty;
    struct sockaddr_in source = {AF_INET, htons(4711), {htonl(0xc0000201)}, {0}};
    struct hf_message hello = HF_MESSAGE_IN(bytes);
    struct hf_request request = {
        .cve = "CVE-2000-0001",
        .client = {.source = (struct sockaddr *)&source, .local = (struct sockaddr *)&source},
        .url = {memset(url, 'u', sizeof url), sizeof url},
        .head = TEXT("Cookie: private"),
        .pending = TEXT("password=private"),
    };
    hf_describe(&hello, HF_HELLO, &request);
    CHECK(strlen(request.id) == 16 && is(hf_get(&hello, HF_ID), request.id));

    write_file(HF_REFUSALS_FILE, "", 0);
    write_file(HF_BUDGET_FILE, &empty, sizeof empty);
    hf_refusals_add(hf_refusals_open(), &hello, TEXT("budget"));
    FILE *file = fopen(HF_REFUSALS_FILE, "r");
    uint32_t size;
    CHECK(fread(&size, sizeof size, 1, file) == 1 && fread(spooled, 1, sizeof spooled, file) == size && fclose(file) == 0);

    struct hf_message refusal = {.bytes = spooled, .size = size};
    CHECK(hf_kind_of(&refusal) == HF_REFUSAL && is(hf_get(&refusal, HF_REASON), "budget"));
    CHECK(is(hf_get(&refusal, HF_SOURCE_IP), "192.0.2.1") && hf_get_number(&refusal, HF_SOURCE_PORT) == 4711);
    CHECK(hf_get(&refusal, HF_URL).len == 2048 && !memmem(spooled, size, "private", 7));

    CHECK(truncate(HF_REFUSALS_FILE, 5 << 20) == 0);
    hf_refusals_add(hf_refusals_open(), &hello, TEXT("budget"));
    struct hf_budget *budget = hf_budget_open();
    CHECK(budget->lost_refusals == 1);
}
