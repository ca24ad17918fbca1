<?xml version="1.0" encoding="UTF-8"?>
<model xmlns="http://www.opengroup.org/xsd/archimate/3.0/" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" identifier="library">
  <name xml:lang="en">Library</name>
  <elements>
    <element identifier="clerk" xsi:type="BusinessRole">
      <name xml:lang="tr">Görevli</name>
      <name xml:lang="en">Clerk</name>
      <documentation>Lends books</documentation>
      <properties>
        <property propertyDefinitionRef="p1"><value>2</value></property>
        <property propertyDefinitionRef="p2"><value>role/clerk</value></property>
      </properties>
    </element>
    <element identifier="card" xsi:type="BusinessObject"><name>Card</name></element>
    <element identifier="either" xsi:type="OrJunction"/>
  </elements>
  <relationships>
    <relationship identifier="reads" source="clerk" target="card" xsi:type="Access" accessType="Read"/>
    <relationship identifier="about" source="either" target="reads" xsi:type="Association" isDirected="true"/>
  </relationships>
  <organizations>
    <item><label>Business</label><item identifierRef="card"/><item><label>Front desk</label><item identifierRef="clerk"/></item></item>
  </organizations>
  <propertyDefinitions>
    <propertyDefinition identifier="p1" type="string"><name>floor</name></propertyDefinition>
    <propertyDefinition identifier="p2" type="string"><name>@id</name></propertyDefinition>
  </propertyDefinitions>
  <views><diagrams>
    <view identifier="v" xsi:type="Diagram" viewpoint="Information Structure">
      <name>Desk</name>
      <node identifier="g" xsi:type="Container" x="0" y="0" w="400" h="200"><label>Hall</label>
        <node identifier="n1" xsi:type="Element" elementRef="clerk" x="10" y="20" w="120" h="55">
          <style><fillColor r="255" g="255" b="181"/><font name="Sans" size="9"/></style>
        </node>
      </node>
      <node identifier="n2" xsi:type="Element" elementRef="card" x="500" y="20" w="120" h="55"/>
      <connection identifier="c" xsi:type="Relationship" relationshipRef="reads" source="n1" target="n2"><bendpoint x="300" y="9"/></connection>
    </view>
  </diagrams></views>
</model>
