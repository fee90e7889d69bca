<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on this host alone: shared memory, and UDP that is bound to the loopback address. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>${FACE3D_SEGMENT_BYTES}</segment_size>
      <maxMessageSize>1048576</maxMessageSize>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <maxInitialPeersRange>60</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="face3d" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>shared_memory</transport_id>
        <transport_id>loopback</transport_id>
      </userTransports>
      <builtin>
        <!-- A new node may hear of the others only when they next announce: by default, in 3 s. -->
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
        <!-- Naming a unicast locator turns multicast discovery off. -->
        <metatrafficUnicastLocatorList><locator><udpv4/></locator></metatrafficUnicastLocatorList>
        <initialPeersList>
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
