---
# The nodes that terraform/aws made, found by their tags. HONEYFARM_NAME names the farm, and AWS_REGION its region.
plugin: amazon.aws.aws_ec2
regions:
  - "{{ lookup('ansible.builtin.env', 'AWS_REGION', default=undef(hint='Set AWS_REGION to the region of the farm.')) }}"
filters:
  tag:honeyfarm:farm: "{{ lookup('ansible.builtin.env', 'HONEYFARM_NAME', default='honeyfarm') }}"
  instance-state-name: [pending, running, stopping, stopped]
hostnames: [tag:Name]
hostvars_prefix: aws_
strict: true
keyed_groups:
  - {key: "aws_tags['honeyfarm:group']", separator: ""}
groups:
  webservers: aws_tags['honeyfarm:group'] in ['nginx', 'apache', 'lighttpd']
compose:
  honeyfarm_address: aws_private_ip_address
  honeyfarm_target_groups: aws_tags.get('honeyfarm:target-groups', '').split()
  haproxy_proxy_protocol_from: aws_tags.get('honeyfarm:proxies', '').split()
  honeyfarm_offline: aws_tags['honeyfarm:group'] == 'decoy_hosts'
  honeyfarm_region: aws_placement.region
  ansible_host: aws_private_ip_address
  ansible_user: "'admin'"
  # A host key is remembered under the instance's id, since AWS gives addresses out again.
  ansible_ssh_common_args: >-
    '-o StrictHostKeyChecking=accept-new -o HostKeyAlias=' ~ aws_instance_id
    ~ (' -o "ProxyCommand=aws ec2-instance-connect open-tunnel --region ' ~ aws_placement.region ~ ' --instance-id ' ~ aws_instance_id ~ '"'
       if aws_tags['honeyfarm:ssh'] == 'tunnel' else '')
