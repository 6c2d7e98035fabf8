#include "sandbox/netlink.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/rtnetlink.h>
#include <netinet/ip.h>
#include <netinet/tcp.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include "common/buffer.h"
#include "sandbox/gate/layout.h"

#define LOOPBACK_INDEX 1
#define TABLE "skep"
#define CREATE (NLM_F_REQUEST | NLM_F_CREATE | NLM_F_APPEND)

static const uint8_t job_address[] = {JOB_ADDRESS};

/* Each message is far smaller than libnl's page, so adding to one cannot fail. */
static struct nl_msg *message_begin(int type, int flags, void *header, size_t size)
{
    struct nl_msg *message = must(nlmsg_alloc_simple(type, flags));
    nlmsg_append(message, header, size, NLMSG_ALIGNTO);
    return message;
}

static void message_end(struct buffer *batch, struct nl_msg *message)
{
    buffer_add(batch, nlmsg_hdr(message), NLMSG_ALIGN(nlmsg_hdr(message)->nlmsg_len));
    nlmsg_free(message);
}

/* The kernel does the work within send, and answers only if something failed. */
static int submit(int protocol, const struct buffer *batch)
{
    auto_close int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
    if (fd < 0 || send(fd, batch->data, batch->length, 0) < 0)
        return -1;
    struct {
        struct nlmsghdr header;
        struct nlmsgerr failure;
    } answer = {0};
    if (recv(fd, &answer, sizeof(answer), MSG_DONTWAIT) < 0)
        return errno == EAGAIN ? 0 : -1;
    errno = -answer.failure.error;
    return -1;
}

static int add_route(uint8_t table)
{
    auto_buffer struct buffer batch = {0};
    struct rtmsg route = {.rtm_family = AF_INET,
                          .rtm_table = table,
                          .rtm_protocol = RTPROT_BOOT,
                          .rtm_scope = RT_SCOPE_HOST,
                          .rtm_type = RTN_LOCAL};
    struct nl_msg *message = message_begin(RTM_NEWROUTE, CREATE, &route, sizeof(route));
    nla_put_u32(message, RTA_OIF, LOOPBACK_INDEX);
    nla_put(message, RTA_PREFSRC, sizeof(job_address), job_address);
    message_end(&batch, message);
    return submit(NETLINK_ROUTE, &batch);
}

int netlink_make_all_local(void)
{
    return add_route(RT_TABLE_LOCAL) < 0 && errno != EEXIST ? -1 : 0;
}

int netlink_route_all_to_loopback(void)
{
    auto_buffer struct buffer batch = {0};
    struct ifaddrmsg address = {
        .ifa_family = AF_INET, .ifa_prefixlen = 32, .ifa_index = LOOPBACK_INDEX};
    struct nl_msg *message = message_begin(RTM_NEWADDR, CREATE, &address, sizeof(address));
    nla_put(message, IFA_LOCAL, sizeof(job_address), job_address);
    message_end(&batch, message);
    if (submit(NETLINK_ROUTE, &batch) < 0)
        return -1;
    /* The job could bind, and its kernel would answer for, all that is in the local or main table.
     */
    return add_route(RT_TABLE_DEFAULT);
}

static struct nl_msg *nft_begin(int type, int flags)
{
    bool framing = type == NFNL_MSG_BATCH_BEGIN || type == NFNL_MSG_BATCH_END;
    struct nfgenmsg header = {.nfgen_family = framing ? AF_UNSPEC : NFPROTO_IPV4,
                              .res_id = htons(NFNL_SUBSYS_NFTABLES)};
    return message_begin(framing ? type : NFNL_SUBSYS_NFTABLES << 8 | type, flags, &header,
                         sizeof(header));
}

/* One step of a rule: numbers, and at most one run of bytes. */
struct step {
    const char *name;
    uint32_t numbers[4][2]; /* attribute and value */
    int data_attribute;
    const void *data;
    size_t data_length;
};

static void add_step(struct nl_msg *rule, struct step step)
{
    struct nlattr *element = nla_nest_start(rule, NFTA_LIST_ELEM);
    nla_put_string(rule, NFTA_EXPR_NAME, step.name);
    struct nlattr *body = nla_nest_start(rule, NFTA_EXPR_DATA);
    for (size_t i = 0; i < LENGTH(step.numbers) && step.numbers[i][0]; i++)
        nla_put_u32(rule, (int)step.numbers[i][0], htonl(step.numbers[i][1]));
    if (step.data) {
        struct nlattr *data = nla_nest_start(rule, step.data_attribute);
        nla_put(rule, NFTA_DATA_VALUE, (int)step.data_length, step.data);
        nla_nest_end(rule, data);
    }
    nla_nest_end(rule, body);
    nla_nest_end(rule, element);
}

static void compare(struct nl_msg *rule, uint32_t header, uint32_t offset, uint32_t operation,
                    const void *bytes, size_t length)
{
    add_step(rule, (struct step){.name = "payload",
                                 .numbers = {{NFTA_PAYLOAD_DREG, NFT_REG_1},
                                             {NFTA_PAYLOAD_BASE, header},
                                             {NFTA_PAYLOAD_OFFSET, offset},
                                             {NFTA_PAYLOAD_LEN, (uint32_t)length}}});
    add_step(rule, (struct step){"cmp",
                                 {{NFTA_CMP_SREG, NFT_REG_1}, {NFTA_CMP_OP, operation}},
                                 NFTA_CMP_DATA,
                                 bytes,
                                 length});
}

static void load(struct nl_msg *rule, uint32_t target, const void *bytes, size_t length)
{
    add_step(rule,
             (struct step){
                 "immediate", {{NFTA_IMMEDIATE_DREG, target}}, NFTA_IMMEDIATE_DATA, bytes, length});
}

/* ip protocol tcp  ip daddr != { 127.0.0.0/8, JOB }  [ip daddr PREFIX]  [tcp dport PORT]
 * tproxy to JOB:DIVERT_PORT */
static void add_rule(struct buffer *batch, const struct diversion *diversion)
{
    const uint32_t ip = NFT_PAYLOAD_NETWORK_HEADER, destination = offsetof(struct iphdr, daddr);
    uint16_t port = htons((uint16_t)diversion->port), divert_port = htons(DIVERT_PORT);
    struct nl_msg *rule = nft_begin(NFT_MSG_NEWRULE, CREATE);
    nla_put_string(rule, NFTA_RULE_TABLE, TABLE);
    nla_put_string(rule, NFTA_RULE_CHAIN, TABLE);
    struct nlattr *steps = nla_nest_start(rule, NFTA_RULE_EXPRESSIONS);
    compare(rule, ip, offsetof(struct iphdr, protocol), NFT_CMP_EQ, &(uint8_t){IPPROTO_TCP}, 1);
    compare(rule, ip, destination, NFT_CMP_NEQ, &(uint8_t){IN_LOOPBACKNET}, 1);
    compare(rule, ip, destination, NFT_CMP_NEQ, job_address, sizeof(job_address));
    if (diversion->prefix_length)
        compare(rule, ip, destination, NFT_CMP_EQ, diversion->prefix, diversion->prefix_length);
    if (port)
        compare(rule, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct tcphdr, dest), NFT_CMP_EQ,
                &port, sizeof(port));
    load(rule, NFT_REG_1, job_address, sizeof(job_address));
    load(rule, NFT_REG_2, &divert_port, sizeof(divert_port));
    add_step(rule, (struct step){.name = "tproxy",
                                 .numbers = {{NFTA_TPROXY_FAMILY, NFPROTO_IPV4},
                                             {NFTA_TPROXY_REG_ADDR, NFT_REG_1},
                                             {NFTA_TPROXY_REG_PORT, NFT_REG_2}}});
    nla_nest_end(rule, steps);
    message_end(batch, rule);
}

int netlink_divert(const struct diversion *diversions, size_t count)
{
    auto_buffer struct buffer batch = {0};
    message_end(&batch, nft_begin(NFNL_MSG_BATCH_BEGIN, NLM_F_REQUEST));

    struct nl_msg *table = nft_begin(NFT_MSG_NEWTABLE, CREATE);
    nla_put_string(table, NFTA_TABLE_NAME, TABLE);
    message_end(&batch, table);

    struct nl_msg *chain = nft_begin(NFT_MSG_NEWCHAIN, CREATE);
    nla_put_string(chain, NFTA_CHAIN_TABLE, TABLE);
    nla_put_string(chain, NFTA_CHAIN_NAME, TABLE);
    nla_put_string(chain, NFTA_CHAIN_TYPE, "filter");
    struct nlattr *hook = nla_nest_start(chain, NFTA_CHAIN_HOOK);
    nla_put_u32(chain, NFTA_HOOK_HOOKNUM, htonl(NF_INET_PRE_ROUTING));
    nla_put_u32(chain, NFTA_HOOK_PRIORITY, 0);
    nla_nest_end(chain, hook);
    message_end(&batch, chain);

    for (size_t i = 0; i < count; i++)
        add_rule(&batch, &diversions[i]);
    message_end(&batch, nft_begin(NFNL_MSG_BATCH_END, NLM_F_REQUEST));
    return submit(NETLINK_NETFILTER, &batch);
}
