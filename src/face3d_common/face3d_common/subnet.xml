<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS open to the subnet: shared memory on this host, and UDP on every interface. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>${FACE3D_SEGMENT_BYTES}</segment_size>
      <maxMessageSize>1048576</maxMessageSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>network</transport_id>
      <type>UDPv4</type>
      <!-- A slow link drops packets rather than hold up the node. -->
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="face3d" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>network</transport_id>
      </userTransports>
      <builtin>
        <!-- Nodes of this host that are kept local hear no multicast. -->
        <initialPeersList>
          <locator><udpv4><address>239.255.0.1</address></udpv4></locator>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- A request can overtake the discovery of its client, whose answer is dropped after this. -->
  <data_writer profile_name="service">
    <qos><reliability><max_blocking_time><sec>5</sec></max_blocking_time></reliability></qos>
  </data_writer>
</profiles>
