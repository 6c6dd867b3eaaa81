<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS on this host only: UDP bound to loopback, and no multicast.
     No shared memory: a node that is killed leaves its segments behind, and can leave them locked for all others. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
      <maxInitialPeersRange>64</maxInitialPeersRange>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="wisecam" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports><transport_id>loopback</transport_id></userTransports>
      <builtin>
        <metatrafficUnicastLocatorList><locator/></metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
      </builtin>
    </rtps>
  </participant>
  <!-- Where the system allows only a small socket buffer, parts of a frame are dropped, and must be sent again soon. -->
  <data_writer profile_name="wisecam" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>25000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>500000</nanosec></nackResponseDelay>
    </times>
  </data_writer>
  <!-- Each topic's and service's end would otherwise take room for a hundred messages at once. -->
  <data_reader profile_name="wisecam" is_default_profile="true">
    <topic><resourceLimitsQos><allocated_samples>1</allocated_samples></resourceLimitsQos></topic>
  </data_reader>
</profiles>
